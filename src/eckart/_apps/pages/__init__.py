"""Offline HTML pages: the frame that they share, their templates, and figures as inline SVG."""
