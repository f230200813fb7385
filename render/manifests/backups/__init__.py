"""What a backup needs besides its CronJobs: access to the claim, warnings, and the restore Job."""
