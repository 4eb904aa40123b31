# ETH/UCY pedestrians; .scene is eth, hotel, univ, zara1 or zara2. Trajectories.
_target_: tsbench.data.sources.eth_ucy.EthUcy
scene: zara1
root: ${data_dir}
url: https://raw.githubusercontent.com/FraLuca/TF4AML/7a65ac469238be27bdcde9edbc773db97b6dbdc7/datasets
