FROM python:3.11.9-slim-bookworm

COPY . /src
RUN pip install --no-cache-dir '/src[roberta]' \
    && rm -r /src \
    && useradd --uid 10001 --create-home claimwatch \
    && install --directory --owner claimwatch /data

# The volume keeps the feeds' places, and RoBERTa, which is downloaded on first use.
ENV HF_HOME=/data/huggingface CLAIMWATCH_LOG_FORMAT=json
USER 10001
WORKDIR /data
VOLUME /data
ENTRYPOINT ["claimwatch"]
CMD ["--help"]
