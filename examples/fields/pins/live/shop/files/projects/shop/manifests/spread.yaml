target: Deployment/front
merge:
  spec:
    template:
      spec:
        containers:
          - name: front
            securityContext: {readOnlyRootFilesystem: true}
