"""The bundled packs, and the code that opens a pack and fetches the models it needs."""
