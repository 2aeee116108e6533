"""How components are declared, and how plugins supply them."""
