"""The HTTP interface: routes, their schemas, and what every request passes."""
