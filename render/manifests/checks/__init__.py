"""Checks of finished objects, within one Placement and across them."""
