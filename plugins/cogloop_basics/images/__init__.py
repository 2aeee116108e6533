"""Images: picture files, folders of them, and archives such as MNIST's."""
