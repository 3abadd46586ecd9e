"""Every panel, menu and operator, with the presets and translations."""
