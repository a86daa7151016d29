"""The service, the command line, the client and the viewer."""
