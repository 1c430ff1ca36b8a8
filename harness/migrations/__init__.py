"""Brings pins and results that earlier releases stored into today's form. No other code knows an earlier format."""
