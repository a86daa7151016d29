"""Schemathesis: requests made from the OpenAPI schema get no 5xx, and answers that fit the schema."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from graphwalks.app.http.application import ROUTES
from tests.service.calls import upload
from tests.service.shapes import sheet

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
QUICK = settings(
    max_examples=20, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


@pytest.fixture(scope="module")
def schema(server):
    return schemathesis.openapi.from_url(f"{server.url}/openapi.json")


def test_the_schema_is_valid(schema):
    schema.validate()


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.name)
def test_answers_fit_the_schema(server, schema, route):
    operation = schema[route.path][min(route.methods)]
    mesh = upload(server, sheet(5))

    @QUICK
    @given(operation.as_strategy() | operation.as_strategy(generation_mode=GenerationMode.NEGATIVE))
    def check(case):
        # A generated id names no mesh, and would test nothing but the 404.
        if "id" in (case.path_parameters or {}):
            case.path_parameters["id"] = mesh
        if isinstance(case.body, dict) and isinstance(case.body.get("mesh_id"), str):
            case.body["mesh_id"] = mesh
        case.call_and_validate(checks=CHECKS, timeout=600)

    check()
