# cpu or cuda
ARG DEVICE=cpu

FROM python:3.11-slim AS base
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /source
COPY pyproject.toml constraints.txt ./
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > requirements.txt

# Serving on a CPU needs no torch, which would be most of the image.
FROM base AS cpu
RUN grep -v '^torch' requirements.txt > cpu.txt && pip install -c constraints.txt -r cpu.txt

# Triton compiles its launcher at run time. The base image has Python's headers.
FROM base AS cuda
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev && rm -rf /var/lib/apt/lists/*
RUN pip install -c constraints.txt -r requirements.txt

FROM ${DEVICE} AS service
ARG DEVICE
COPY README.md LICENSE ./
COPY model model
COPY app app
COPY weights weights
# numba's cache goes by the sources' times, of which an image's layers keep only whole seconds.
RUN pip install --no-deps . \
    && package=$(python -I -c "import graphwalks; print(*graphwalks.__path__)") \
    && find "$package" -name '*.py' -exec touch -d @1700000000 {} + \
    && python -m compileall -q "$package" \
    && useradd --create-home --uid 10001 graphwalks \
    && install -d -o graphwalks /data
USER 10001
WORKDIR /home/graphwalks
RUN python -c "import graphwalks; graphwalks.Engine(device='cpu').warm_up()"

# On this address the service starts only with GRAPHWALKS_API_KEY or GRAPHWALKS_ALLOW_NO_KEY.
ENV GRAPHWALKS_HOST=0.0.0.0 GRAPHWALKS_DATA_DIR=/data GRAPHWALKS_DEVICE=${DEVICE}
EXPOSE 8000
# The long start is for a processor unlike the builder's, for which the kernels are compiled anew.
HEALTHCHECK --interval=5s --timeout=5s --start-period=10m \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["graphwalks"]
CMD ["serve"]
