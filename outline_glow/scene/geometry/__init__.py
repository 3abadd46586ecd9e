"""Objects and their instances as triangles."""
