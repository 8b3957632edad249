FROM python:3.11-slim-bookworm

# numba keys its cache by processor. A generic target keeps the kernels that are compiled below
# valid on whichever machine runs the image.
ENV NUMBA_CACHE_DIR=/opt/kernels \
    NUMBA_CPU_NAME=generic \
    NETINFER_HOST=0.0.0.0 \
    NETINFER_DATA_DIR=/data \
    PYTHONUNBUFFERED=1

WORKDIR /src
COPY requirements.txt ./
RUN pip install --no-cache-dir --requirement requirements.txt

COPY pyproject.toml README.md LICENSE ./
COPY netinfer_core netinfer_core
COPY netinfer_web netinfer_web
COPY pages pages
COPY assets assets
RUN pip install --no-cache-dir --constraint requirements.txt '.[cluster]' \
    && useradd --uid 10001 --create-home netinfer \
    && install --directory --owner netinfer --mode 0700 /data /opt/kernels

USER 10001
WORKDIR /home/netinfer
RUN python -c 'from netinfer_core.runs.warm import warm_up; warm_up()'

VOLUME /data
EXPOSE 8050
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import os, urllib.request as web; web.urlopen(f'http://127.0.0.1:{os.getenv(\"NETINFER_PORT\", 8050)}/health')"]
CMD ["netinfer", "serve"]
