# From the top of the repository: docker build --file deploy/Dockerfile --tag hushfilter:0.1.0 .
FROM python:3.15-slim-trixie AS build
COPY . /src
RUN python -m venv /opt/hushfilter && /opt/hushfilter/bin/pip install --no-cache-dir /src

FROM python:3.15-slim-trixie
COPY --from=build /opt/hushfilter /opt/hushfilter
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data hushfilter \
    && install --directory --owner 10001 --group 10001 /data
# numba compiles for the processor that it runs on, so its cache is made at run time, and needs a writable /tmp.
ENV PATH=/opt/hushfilter/bin:$PATH NUMBA_CACHE_DIR=/tmp/numba
USER 10001:10001
WORKDIR /data
ENTRYPOINT ["hushfilter"]
CMD ["--help"]
