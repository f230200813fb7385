# yaml-language-server: $schema=../../../../spec/v1/project.schema.json
apiVersion: render/v1
kind: Project
name: media
tier: lenient
dependsOn: [queue]
claims:
  config: {size: 2Gi, durability: recoverable, backup: {user: 1000}}
configs:
  scripts:
    values: {scan.sh: exec media scan /films}
secrets:
  login:
    external:
      store: vault
      key: [media, mail]
      data:
        token: media-metrics
        licence: {key: licences, property: media, version: 3, decodingStrategy: Base64}
      labels: {example.com/reload: true}
  session:
    external:
      generate:
        key: {length: 48, digits: 8, symbols: 2}
      template: {SESSION_KEY: "v1:{{ .key }}"}
  registry:
    external:
      generator: {kind: ECRAuthorizationToken, name: registry}
  old-key: {filled: true, retire: replaced by session}
workloads:
  web:
    image: registry.example.com/media:5.1
    user: image # it starts as root, and drops to PUID
    group: 1000
    env: {PUID: 1000}
    envFrom: [{secret: login}, {secret: session}]
    ports:
      http: {port: 8096, service: 80}
      discovery: {port: 7359, protocol: UDP, nodePort: 30359}
    service:
      name: media
      type: LoadBalancer
      labels: {example.com/pool: home}
      annotations: {example.com/address: 192.0.2.20}
      spec: {externalTrafficPolicy: Local}
    mounts:
      /config: {claim: config}
      /downloads: {existingClaim: downloads}
      /films: {nfs: "nas.example.com:/films", readOnly: true}
      /scripts: {config: scripts, volume: scripts}
      /transcode: {scratch: 256Mi, memory: true}
    health:
      port: http
      path: /ready
      initialDelaySeconds: 2
      periodSeconds: 5
      timeoutSeconds: 3
      failureThreshold: 2
      successThreshold: 2
      liveness: {port: 8096, path: /alive, periodSeconds: 30, timeoutSeconds: 10}
      startup: {command: [media, started], initialDelaySeconds: 10, failureThreshold: 60}
    init:
      migrate: {command: [media], args: [migrate]}
    sidecars:
      exporter:
        image: registry.example.com/media-exporter:2.0
        user: 1000
        group: 1000
        readOnlyRoot: true
        env: {CONFIG: /config/media.xml}
        envFrom: [{secret: login}]
        ports:
          metrics: {port: 9708, service: false}
        mounts:
          /config: {claim: config, readOnly: true}
        resources: {memory: 16Mi}
        limits: {memory: 64Mi}
        health: {port: metrics, readiness: false, liveness: true}
        container: {imagePullPolicy: Always}
    metrics:
      port: metrics
      kind: PodMonitor
      path: /stats
      interval: 1m
      scrapeTimeout: 30s
      bearerToken: {secret: login, key: token}
    labels: {app.kubernetes.io/name: media}
    pod:
      nodeSelector: {example.com/gpu: true}
      volumes: [{name: scripts, configMap: {defaultMode: 0555}}]
routes:
  home: {host: [media.example.com, films.example.com], to: "web:http", labels: {probe: enabled}}
  public: {host: media.example.org, to: "web:http", gateway: "network/public:https"}
releases:
  subtitles:
    chart: oci://registry.example.com/charts/subtitles
    version: 1.4.0
    spec:
      timeout: 10m
      upgrade:
        remediation: {retries: 2} # rolls back
      postRenderers:
        - kustomize:
            images: [{name: subtitles, newTag: 1.10}]
