apiVersion: v1
kind: Secret
metadata:
    name: backup-credentials
stringData:
    RESTIC_PASSWORD: ENC[AES256_GCM,data:G7qW7x83cs1onVVIyk/N,iv:4oF5NyXKoss/AfjW5tv9QLbq6eOsB4aS9ubBBZdIWfQ=,tag:kowZ0aKfN3AavXPXbyAk8w==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBqcGZBdkFpMFFUcEhCdzE3
            b0E2WmNTMXZrMk1SSk93b3FUQWoxMEtCYUZRClZpeFpDM0duejA5bkdTSVhtKzE0
            bm5DL1hsbWlpYnRjUm5IV0dXZlg5WEUKLS0tIEZWTEJ3RDZLWE5zY0ZQanRrcThD
            SlBZdjl6bjB5cU5IK2hsa0VtZGFiOGcKu55nnHKyhJTwBrybKmZJbQR+9fJn21d2
            Hsw+LQJwrz03WNHlhJAIqlc1sQE92AETjwcAzzLtveQHoOSLVtdQ5A==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1at3e9xszdw9yw33zzz479nzfa08e5eur2gn3946cf2mgxr2c9pdsxmuusj
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-25T06:04:52Z"
    mac: ENC[AES256_GCM,data:+AwWunyIfdOCKSzIkmzMst9EqNUzmThI2IWA5LL4GkumpDYvPGuYwadYOTOSA6+H2XEoq/rtbVN+we7mg1J/YpbY/z1jRgAg+NDxiS50L4nsizP3eSsKEwUvdvQmXseJlFBNOGMk/PJ+MjFZUOMa6sdEbJsibg2PLNSp+MCom4k=,iv:CUSXLsz09qohqryWm/FTClHG8sGy5voN9pynLfdL6Og=,tag:00wudRb1qsWpi8q9Sa9riw==,type:str]
    version: 3.13.1
