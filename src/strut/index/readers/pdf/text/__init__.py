"""Words from PDFium's characters: what their fonts mean, and how strikes, fractions and initials change them."""
