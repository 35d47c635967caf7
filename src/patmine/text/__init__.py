"""Phrases and topics in texts, copied code, and visual phrases."""
