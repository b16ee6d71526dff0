"""The review page: one HTML file with its styles, scripts and data inside."""
