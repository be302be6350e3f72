# After ./dev package:  docker build -f deploy/Dockerfile -t vmafd:0.1.0 dist

FROM debian:12-slim AS unpacked
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl
# Either names another source of the models: see tools/models.sh.
ARG VMAFD_MODEL_URL
ARG VMAFD_SHARED
ADD vmafd-*-linux-x86_64.tar.gz /archive/
RUN mv /archive/vmafd-* /opt/vmafd \
    && /opt/vmafd/bin/vmafd-models /opt/vmafd/share/vmafd/models \
    && cd /opt/vmafd \
    && rm -r include libexec lib/libvmaf.so* lib/pkgconfig lib/vmafd/libvmafd_client.so

# CUDA's runtime is linked in, and NVIDIA's container runtime brings the driver. It does so only for
# the GPUs that the container is given, so NVIDIA_VISIBLE_DEVICES stays unset.
FROM debian:12-slim
COPY --from=unpacked /opt/vmafd /opt/vmafd
ENV PATH=/opt/vmafd/bin:$PATH \
    VMAFD_MODEL_DIR=/opt/vmafd/share/vmafd/models \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility,video \
    NVIDIA_REQUIRE_CUDA="cuda>=13.0"
USER 65532:65532
EXPOSE 50051 50052 9464
ENTRYPOINT ["/opt/vmafd/bin/vmafd"]
