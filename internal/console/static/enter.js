// Trades the link's ticket for a cookie and the key that pages and actions need.
const ticket = location.hash.slice(1);
history.replaceState(null, "", "/enter");
const response = await fetch("/enter", { method: "POST", body: new URLSearchParams({ ticket }) });
if (response.ok) localStorage.setItem("key", await response.text());
location.replace("/servers");

export {};
