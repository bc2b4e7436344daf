# For amd64 and arm64. See docs/operations.md.
FROM python:3.13-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY service service
COPY models models
RUN python -m venv /app && /app/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.13-slim
RUN useradd --create-home --uid 1000 sonant && install -d -o sonant -g sonant /data
COPY --from=build /app /app
USER 1000
ENV PATH=/app/bin:$PATH \
    SONANT_HOST=0.0.0.0 \
    SONANT_HOME=/data/store \
    SONANT_DATA_DIR=/data/user \
    XDG_CACHE_HOME=/data/cache
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=10m \
    CMD python -c "import sonant, urllib.request as u; u.urlopen(f'http://127.0.0.1:{sonant.Settings().port}/health')"
ENTRYPOINT ["sonant"]
CMD ["serve"]
