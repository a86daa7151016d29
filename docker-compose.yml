name: graphwalks

services:
  proxy:
    image: nginxinc/nginx-unprivileged:stable-alpine
    ports:
      - "127.0.0.1:${GRAPHWALKS_PORT:-8000}:8080"
    volumes:
      - ./docker/nginx.conf:/etc/nginx/nginx.conf:ro
    networks: [front]
    depends_on:
      api:
        condition: service_healthy
    healthcheck:
      test: ["CMD", "wget", "-q", "-Y", "off", "-O", "/dev/null", "http://127.0.0.1:8080/healthz"]
      interval: 5s
    stop_grace_period: 40s
    <<: &confined
      restart: unless-stopped
      cap_drop: [ALL]
      security_opt: ["no-new-privileges:true"]
      logging:
        driver: local

  api:
    build:
      context: .
      dockerfile: docker/Dockerfile
    # Any other GRAPHWALKS_* setting goes in this file.
    env_file:
      - path: .env
        required: false
    environment:
      GRAPHWALKS_REDIS_URL: redis://redis:6379
      GRAPHWALKS_PORT: "8000"
      GRAPHWALKS_API_KEY: ${GRAPHWALKS_API_KEY:-}
      # The proxy is published on loopback only, and Host and Origin are still checked.
      GRAPHWALKS_ALLOW_NO_KEY: "true"
    networks: [front, store]
    depends_on:
      redis:
        condition: service_healthy
    stop_grace_period: 40s
    <<: *confined

  redis:
    image: redis:7-alpine
    user: redis
    command:
      - redis-server
      - /etc/redis.conf
      - --protected-mode
      - "no"
      - --maxmemory
      - ${REDIS_MAXMEMORY:-4gb}
    volumes:
      - ./docker/redis.conf:/etc/redis.conf:ro
      - meshes:/data
    networks: [store]
    healthcheck:
      test: ["CMD-SHELL", "redis-cli exists health | grep -qx 0"]
      interval: 2s
      start_period: 5m
    <<: *confined

networks:
  front:
  store:
    internal: true

volumes:
  meshes:
