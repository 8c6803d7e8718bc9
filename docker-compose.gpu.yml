# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up -d
services:
  daemon:
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
