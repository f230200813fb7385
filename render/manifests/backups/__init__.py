"""All that saves a kept claim and brings it back: the CronJob, its script, and the restore Job."""
