# The dashboard alone:   docker compose up
# With a Dask cluster:   NETINFER_SCHEDULER=tcp://scheduler:8786 docker compose --profile cluster up
# The link with the token is in the log: docker compose logs dashboard

x-netinfer: &netinfer
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  dashboard:
    <<: *netinfer
    ports: ["${NETINFER_PUBLISH:-127.0.0.1:8050}:8050"]
    environment:
      NETINFER_TOKEN: ${NETINFER_TOKEN:-}
      NETINFER_SCHEDULER: ${NETINFER_SCHEDULER:-}
    volumes: ["data:/data"]
    networks: [default, cluster]

  # Dask runs whatever it is sent, so its network is closed and none of its ports is published.
  scheduler:
    <<: *netinfer
    profiles: [cluster]
    command: [dask, scheduler, --no-dashboard]
    healthcheck: { disable: true }
    networks: [cluster]

  worker:
    <<: *netinfer
    profiles: [cluster]
    command: [dask, worker, "tcp://scheduler:8786", --nthreads, "1", --no-dashboard]
    depends_on: [scheduler]
    deploy: { replicas: 2 }
    healthcheck: { disable: true }
    # Batches read users' uploads.
    volumes: ["data:/data:ro"]
    networks: [cluster]

networks:
  cluster: { internal: true }

volumes:
  data:
