FROM python:3.11-slim
# cpu or cuda
ARG DEVICE=cpu
# For cuda. This release needs NVIDIA's driver 580; 2.9.1 brings CUDA 12.8, for drivers from 525.
ARG TORCH_VERSION=2.13.0
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore

# Triton compiles its launcher at run time. The base image has Python's headers.
RUN if [ "$DEVICE" = cuda ]; then \
        apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev \
        && rm -rf /var/lib/apt/lists/* && pip install "torch==$TORCH_VERSION"; \
    fi

WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY model model
COPY app app
COPY weights weights
RUN if [ "$DEVICE" = cuda ]; then pip install '.[formats,torch]'; else pip install '.[formats]'; fi \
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
