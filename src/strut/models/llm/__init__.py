"""Language models behind one gateway: messages, routing, prices and providers."""
