FROM python:3.11-slim

# --build-arg EXTRAS='[local]' adds the in-process model.
ARG EXTRAS=""
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY bot bot
COPY core core
COPY storage storage
RUN pip install --no-cache-dir -c constraints.txt ".${EXTRAS}" \
    && useradd --create-home --uid 1000 thrice \
    && install -d -o thrice -g thrice /data

USER thrice
WORKDIR /data
ENV DATA_DIR=/data HF_HOME=/data/models PYTHONUNBUFFERED=1
VOLUME /data
ENTRYPOINT ["thrice"]
CMD ["run"]
