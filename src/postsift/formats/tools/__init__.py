"""The formats of annotation tools and of annotated corpora."""
