"""Offline HTML pages: their one frame, their templates, and figures as inline SVG."""
