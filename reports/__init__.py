"""Terminal, markdown and HTML output. Everything here is rendered from `Results` alone."""
