# yaml-language-server: $schema=../../../../spec/v1/project.schema.json
apiVersion: render/v1
kind: Project
name: portal
dependsOn: [database, reloader]
expandVars: true # for the annotation; all other fields here take vars without it
workloads:
  web:
    image: registry.example.com/portal:5.1
    replicas: "{{ vars.replicas }}"
    ports: {http: 8080}
    env: {PUBLIC_URL: "https://portal.{{ vars.domain }}"}
    metadata: {annotations: {example.com/url: "https://portal.{{ vars.domain }}"}}
routes:
  web: {host: "portal.{{ vars.domain }}", to: web}
