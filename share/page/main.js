// The document is what --format=json prints, with a few more keys for a run.

const data = JSON.parse(document.getElementById("data").textContent);
replace(document.querySelector("main"), data.runs ? reportPage(data) : data.points ? scalingPage(data) : diffPage(data));
