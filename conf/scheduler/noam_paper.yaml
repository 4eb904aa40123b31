# Noam with the rate set by the model's width, as Vaswani et al. have it; optimizer.lr has no effect.
defaults:
  - noam

warmup_epochs: 5
d_model: ${oc.select:model.d_model,null}
