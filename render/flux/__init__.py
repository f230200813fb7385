"""Flux's own objects as typed values, its markers, and what a removal deletes."""
