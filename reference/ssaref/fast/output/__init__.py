"""An ensemble as files, arrays and summaries."""
