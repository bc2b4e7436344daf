"""Models on disk: downloading, building, importing and checking them. It knows no model by name."""
