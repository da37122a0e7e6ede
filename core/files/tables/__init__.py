"""Reads CSV files and workbooks into typed tables."""
