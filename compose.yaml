# Two replicas on one PostgreSQL. docs/operations.md says how to start them.
services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: editcast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=editcast]
      interval: 2s
      retries: 30

  editcast:
    build: .
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy
    environment:
      EDITCAST_WORKSPACE: postgres://editcast@database/editcast
      EDITCAST_MODEL: ${EDITCAST_MODEL:-neural}
      # The database has no certificate, and only this project's network reaches it.
      PGSSLMODE: disable
      PGPASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - cache:/data
    deploy:
      replicas: 2
    ports:
      - 127.0.0.1:8471-8472:8471
    stop_grace_period: 30s

volumes:
  database:
  cache:
