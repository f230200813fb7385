# yaml-language-server: $schema=../../../../spec/v1/project.schema.json
apiVersion: render/v1
kind: Project
name: reloader
shared: true # a controller runs once on a cluster, and previews wait for that copy
workloads:
  controller: {image: "registry.example.com/reloader:1.4"}
