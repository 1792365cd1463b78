"""All that is particular to scientific papers: their readers, sources and models."""
