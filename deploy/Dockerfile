# Build from the top of the repository: docker build -f deploy/Dockerfile -t backscroll:0.1.0 .
FROM python:3.11.14-slim-bookworm AS build
RUN python -m venv /opt/backscroll
WORKDIR /source
COPY pyproject.toml requirements.lock README.md ./
COPY backend backend
COPY hooks_installer hooks_installer
COPY mcp_client mcp_client
RUN /opt/backscroll/bin/pip install --no-cache-dir --constraint requirements.lock ".[server]"

FROM python:3.11.14-slim-bookworm
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp backscroll \
    && install --directory --owner backscroll --group backscroll /var/cache/backscroll
COPY --from=build /opt/backscroll /opt/backscroll
ENV PATH=/opt/backscroll/bin:$PATH \
    BACKSCROLL_CACHE_DIR=/var/cache/backscroll \
    PYTHONUNBUFFERED=1
USER 10001:10001
EXPOSE 8000
ENTRYPOINT ["backscroll-server"]
CMD ["web", "--bind", "0.0.0.0:8000"]
