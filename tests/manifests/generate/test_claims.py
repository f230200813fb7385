"""Claims, and the claims that hold their backups."""


def test_a_kept_claim_without_backup_has_neither_job_nor_second_claim(estate):
    estate.project("app", "claims: {data: {size: 1Gi, durability: irreplaceable, backup: false}}")
    assert not [name for name in estate.objects() if "backup" in name]
