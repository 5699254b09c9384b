# From the repository's root: docker build -f deploy/Dockerfile -t nonobatch:1.2.0 .
FROM python:3.12-slim

# The kernels are compiled for this processor. `generic` runs anywhere; x86-64-v3 suits most servers.
ARG CPU=generic
ENV NUMBA_CPU_NAME=${CPU} NUMBA_CACHE_DIR=/var/cache/nonobatch

# For titles in print: Greek and Cyrillic; Chinese, Japanese and Korean.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-dejavu-core fonts-wqy-microhei \
    && rm -r /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home nonobatch \
    && install -d -o nonobatch /var/cache/nonobatch /data
COPY . /src
RUN pip install --no-cache-dir "/src[cp,s3,scan,serve]" && rm -r /src

USER 10001
WORKDIR /data
# Compile every kernel library now, so that no container has to.
RUN python -c "from nonobatch.kernels import cache, load; list(map(load, cache.KERNEL_MODULES))"

ENTRYPOINT ["nonobatch"]
CMD ["worker"]
