"""What a server's protocols share: the models, the workers and their queue, the metrics and the key."""
