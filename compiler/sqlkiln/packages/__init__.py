"""Finding, downloading and installing a project's packages."""
