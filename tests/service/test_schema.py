"""Schemathesis: requests made from the OpenAPI schema get no 5xx, and answers that fit the schema."""

import schemathesis
import pytest
from hypothesis import HealthCheck, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.service.calls import upload
from tests.service.shapes import sheet

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def api(server):
    return schemathesis.openapi.from_url(f"{server.url}/openapi.json")


schema = schemathesis.pytest.from_fixture("api")


@schema.parametrize()
@settings(
    max_examples=20, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
def test_answers_fit_the_schema(case, server):
    # A generated id names no mesh, and would test nothing but the 404.
    mesh = upload(server, sheet(5))
    if "id" in (case.path_parameters or {}):
        case.path_parameters["id"] = mesh
    if isinstance(case.body, dict) and isinstance(case.body.get("mesh_id"), str):
        case.body["mesh_id"] = mesh
    case.call_and_validate(checks=CHECKS)
