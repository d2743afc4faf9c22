"""What every layer of the backend may use. It knows nothing of the product's data."""
