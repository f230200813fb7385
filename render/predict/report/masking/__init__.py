"""Keep Secrets' values out of reports. ADR 0042 has the reasons."""
