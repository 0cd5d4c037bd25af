export function total(cart, coupon) {
  let sum = cart.items.reduce((acc, item) => acc + item.price * item.quantity, 0);
  if (coupon && !coupon.expired) {
    sum -= coupon.amount;
  }
  // Shipping is free from 50.
  const shipping = sum >= 50 ? 0 : 4.99;
  return Math.max(sum, 0) + shipping;
}

export async function checkout(cart, user) {
  if (cart.items.length === 0) throw new EmptyCartError();
  await reserveStock(cart.items);
  const payment = await chargeCard(user.card, total(cart));
  await saveOrder(user.id, cart, payment.id);
  return payment.id;
}
